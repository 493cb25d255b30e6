# Regenerates peers.json:  Rscript tests/recorded/record.R
# It needs lme4, lmerTest, mitml, performance and jsonlite, which are all on conda-forge.
suppressPackageStartupMessages({library(lmerTest); library(mitml)})
hsb <- read.csv("examples/hsb.csv")
survey <- subset(read.csv("examples/simulated-countries.csv"), country == "Country B")
hsb$meanses <- ave(hsb$ses, hsb$school)
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
fit <- function(formula, data, reml) do.call(lmer, list(as.formula(formula), data, REML = reml, control = tight))

describe <- function(formula, reml) {
  model <- fit(formula, hsb, reml)
  table <- coef(summary(model))
  found <- list(formula = formula, method = if (reml) "reml" else "ml", loglik = as.numeric(logLik(model)),
                sigma2 = sigma(model)^2, beta = table[, 1], se = table[, 2], df = table[, 3], p = table[, 5],
                nakagawa = unlist(performance::r2_nakagawa(model), use.names = FALSE),
                icc = performance::icc(model)$ICC_adjusted)
  if (length(getME(model, "theta")) == 1) found$mitml <- as.list(multilevelR2(as(model, "lmerMod")))
  found
}
formulas <- c("mathach ~ ses + (1 | school)", "mathach ~ ses + meanses + sector + sex + (1 | school)",
              "mathach ~ ses * minority + (1 | school)", "mathach ~ ses + meanses + (ses | school)")

steps <- c("mathach ~ 1 + (1 | school)", formulas[c(1, 2)])
tests <- do.call(anova, lapply(steps, fit, hsb, FALSE))

pooled <- testEstimates(lapply(1:5, function(m) fit(sprintf("pv%d ~ escs + (1 | school)", m), survey, FALSE)))

# Whole-number weights stand for rows and schools that are repeated that often.
survey$w_row <- 1 + seq_len(nrow(survey)) %% 3
survey$w_group <- 1 + survey$school %% 4
rows <- survey[rep(seq_len(nrow(survey)), survey$w_row), ]
repeated <- do.call(rbind, lapply(1:4, function(k) transform(rows[rows$w_group >= k, ], school = school + 1000 * k)))
weighted <- lapply(c("pv1 ~ escs + (1 | school)", "pv1 ~ escs + (escs | school)"), function(formula) {
  model <- fit(formula, repeated, FALSE)
  list(formula = formula, loglik = as.numeric(logLik(model)), sigma2 = sigma(model)^2, beta = fixef(model),
       covariance = as.vector(VarCorr(model)$school))
})

regression <- summary(lm(mathach ~ ses + sex, hsb))

jsonlite::write_json(list(
  versions = sapply(c("lme4", "lmerTest", "mitml", "performance"), function(p) as.character(packageVersion(p)), simplify = FALSE),
  models = c(lapply(formulas, describe, TRUE), lapply(formulas, describe, FALSE)),
  sequence = list(formulas = steps[-1], deviance = -2 * tests$logLik, aic = tests$AIC, bic = tests$BIC,
                  chi2 = tests$Chisq[-1], p = tests$`Pr(>Chisq)`[-1]),
  pooled = list(beta = pooled$estimates[, 1], se = pooled$estimates[, 2], riv = pooled$estimates[, "RIV"]),
  weighted = weighted,
  regression = list(r2 = regression$r.squared, adjusted = regression$adj.r.squared, f = regression$fstatistic[[1]],
                    residual_se = regression$sigma, beta = coef(regression)[, 1], se = coef(regression)[, 2])
), "tests/recorded/peers.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
