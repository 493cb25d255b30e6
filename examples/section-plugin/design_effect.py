"""A section that gives each population's design effect, 1 + (mean group size − 1)·ICC."""

TEMPLATE = """
{% if rows %}
<h2>Design effect</h2>
{% call layout.table("design-effects", "How much clustering inflates the variance of a mean") %}
{{ layout.head("Population", ["Design effect"]) }}
<tbody>
{% for name, effect in rows %}<tr><th>{{ name }}</th><td>{{ effect | number }}</td></tr>{% endfor %}
</tbody>
{% endcall %}
{% endif %}
"""


def section(result):
    rows = [
        (each["label"], 1 + (each["rows"] / each["groups"][0]["count"] - 1) * each["empty"]["icc"][0]["estimate"])
        for each in result["populations"]
        if len(each["groups"]) == 1
    ]
    return TEMPLATE, {"rows": rows}
