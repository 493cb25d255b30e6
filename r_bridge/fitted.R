# Read lmer fits from an .rds file. Only what the fit stores is read; none of its code is evaluated.

read_fits <- function(path) {
  saved <- readRDS(path)
  if (is.list(saved) && !is.object(saved) && length(saved)) {
    list(names = names(saved), fits = unname(lapply(saved, describe_fit)))
  } else {
    list(names = NULL, fits = list(describe_fit(saved)))
  }
}

describe_fit <- function(fit) {
  kind <- class(fit)[1]
  if (!isS4(fit) || !kind %in% c("lmerMod", "lmerModLmerTest")) return(list(kind = kind))
  attributes(fit)$class <- structure("lmerMod", package = "lme4")
  frame <- fit@frame
  X <- lme4::getME(fit, "X")
  factors <- lme4::getME(fit, "flist")
  effects <- lme4::getME(fit, "cnms")
  Zt <- lme4::getME(fit, "Zt")
  starts <- lme4::getME(fit, "Gp")
  columns <- function(M) unname(lapply(seq_len(ncol(M)), function(k) as.numeric(M[, k])))
  as_variable <- function(x) {
    if (is.numeric(x)) return(list(values = as.numeric(x)))
    x <- if (is.logical(x)) factor(x, c(FALSE, TRUE)) else as.factor(x)
    list(values = as.numeric(x), levels = levels(x))
  }
  calls <- attr(attr(frame, "terms"), "predvars")
  text <- function(x) paste(deparse(x, control = c("keepNA", "digits17")), collapse = "")
  list(
    kind = "lmerMod",
    weighted = any(fit@resp$weights != 1),
    offset = any(fit@resp$offset != 0),
    structured = !all(vapply(attr(fit, "reCovs"), inherits, TRUE, "Covariance.us")),
    dropped = length(attr(frame, "na.action")),
    reml = lme4::isREML(fit),
    loglik = as.numeric(logLik(fit)),
    outcome = names(frame)[1],
    y = as.numeric(lme4::getME(fit, "y")),
    names = colnames(X),
    X = columns(X),
    variables = lapply(Filter(function(x) NCOL(x) == 1, as.list(frame)), as_variable),
    calls = vapply(as.list(calls)[-1], text, ""),
    coding = c(
      unlist(lapply(frame, function(x) vapply(attributes(x)[c("scaled:center", "scaled:scale")], text, ""))),
      vapply(attr(X, "contrasts"), text, "")
    ),
    random = unname(lapply(seq_along(effects), function(k) {
      group <- factors[[attr(factors, "assign")[k]]]
      q <- length(effects[[k]])
      own <- function(a) Matrix::colSums(Zt[starts[k] + seq(a, by = q, length.out = nlevels(group)), , drop = FALSE])
      list(name = names(effects)[k], group = as_variable(group), names = effects[[k]], Z = lapply(seq_len(q), own))
    }))
  )
}
