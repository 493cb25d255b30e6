"""The one pipeline behind the command and the Python interface: it runs the stages and assembles the result."""
