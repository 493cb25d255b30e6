# Fit every model to every population, and set R's explained variance beside the report's.

if (!is.null(data$imputation)) data <- data[!data$imputation %in% 0, ]
data <- droplevels(data[complete.cases(data), , drop = FALSE])
if (nrow(data) != expected_rows) stop("The report used ", expected_rows, " rows, and this file gives ", nrow(data), ".")
population <- if (length(by)) do.call(paste, c(unname(data[by]), sep = ", ")) else rep("all", nrow(data))
imputation <- if (is.null(data$imputation)) rep(1, nrow(data)) else as.integer(factor(data$imputation))
data$stratum <- cells(population, imputation)
groups <- lapply(groups, function(text) eval(str2lang(text), data))
matrices <- lapply(models, model_matrices, data)
rows_of <- function(each, m) which(population == each$rows & imputation == (m - 1) %% max(imputation) + 1)
sizes <- group_levels(groups, lapply(populations, rows_of, 1), given_n)

largest_gap <- 0
for (each in populations) {
  runs <- lapply(seq_along(each$outcomes), function(m) {
    rows <- rows_of(each, m)
    y <- as.numeric(eval(str2lang(each$outcomes[m]), data))[rows]
    lapply(matrices, function(one) {
      fit <- fit_model(one, if (standardize) as.vector(scale(y)) else y, groups, rows, reml)
      c(fit, list(errors = prediction_errors(fit, groups, rows, sizes)))
    })
  })
  mean_of <- function(part) Reduce(`+`, lapply(runs, part)) / length(runs)
  for (k in seq_along(models)) {
    first <- runs[[1]][[k]]
    cat("\n==", each$name, "|", models[[k]]$title, "\n")
    if (length(runs) > 1) cat("Means over", length(runs), "imputations; the standard errors are not pooled.\n")
    table <- cbind(estimate = mean_of(function(run) run[[k]]$beta), se = mean_of(function(run) run[[k]]$se))
    if (nrow(table) == length(models[[k]]$columns)) rownames(table) <- models[[k]]$columns
    print(table[first$kept, , drop = FALSE], digits = 7)
    for (term in seq_along(first$covariance)) {
      cat("Covariance matrix of", models[[k]]$terms[term], "\n")
      print(mean_of(function(run) run[[k]]$covariance[[term]]), digits = 7)
    }
    cat(sprintf("sigma2 %.8g, log-likelihood %.5f\n", mean_of(function(run) run[[k]]$sigma2), mean_of(function(run) run[[k]]$loglik)))
    r2 <- mean_of(function(run) 1 - run[[k]]$errors / run[[1]]$errors)
    if (k > 1) cat(sprintf("R-squared at level %d: %.6f\n", seq_along(r2), r2), sep = "")
  }
  cat(sprintf("In the report, level %d: %.6f\n", seq_along(r2), each$reported), sep = "")
  largest_gap <- max(largest_gap, abs(r2 - each$reported), na.rm = TRUE)
}
cat(sprintf("\nLargest gap between this R-squared and the report's: %.1e\n", largest_gap))
