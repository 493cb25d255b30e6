# Writes hsb.csv from the copy of High School and Beyond that ships with R's nlme package.
pupils <- as.data.frame(nlme::MathAchieve)
schools <- nlme::MathAchSchool
school <- as.character(pupils$School)
write.csv(
  data.frame(
    school = school,
    sector = schools$Sector[match(school, as.character(schools$School))],
    sex = pupils$Sex,
    minority = pupils$Minority,
    ses = pupils$SES,
    mathach = pupils$MathAch
  ),
  "hsb.csv", row.names = FALSE, quote = FALSE
)
