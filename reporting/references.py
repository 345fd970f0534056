"""The sources of the methods. A report lists those that its text cites."""

TRIPOD_AI = (
    "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting "
    "clinical prediction models that use regression or machine learning methods. BMJ. "
    "2024;385:e078378."
)
SAMPLE_SIZE = (
    "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing a "
    "clinical prediction model. BMJ. 2020;368:m441."
)
DELONG = (
    "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated "
    "receiver operating characteristic curves: a nonparametric approach. Biometrics. "
    "1988;44(3):837–845."
)
CALIBRATION = (
    "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW. Calibration: the Achilles "
    "heel of predictive analytics. BMC Med. 2019;17:230."
)
ICI = (
    "Austin PC, Steyerberg EW. The Integrated Calibration Index (ICI) and related metrics for "
    "quantifying the calibration of logistic regression models. Stat Med. 2019;38(21):4051–4065."
)
DECISION_CURVES = (
    "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
    "models. Med Decis Making. 2006;26(6):565–574."
)
SURVIVAL_VALIDATION = (
    "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing performance and clinical "
    "usefulness in prediction models with survival outcomes: practical guidance for Cox "
    "proportional hazards models. Ann Intern Med. 2023;176(1):105–114."
)
COMPETING_VALIDATION = (
    "van Geloven N, Giardiello D, Bonneville EF, et al. Validation of prediction models in the "
    "presence of competing risks: a guide through modern methods. BMJ. 2022;377:e069249."
)
PROPORTIONAL_HAZARDS = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika. 1994;81(3):515–526."
)
NESTED_CROSS_VALIDATION = (
    "Varma S, Simon R. Bias in error estimation when using cross-validation for model selection. "
    "BMC Bioinformatics. 2006;7:91."
)
BOOTSTRAP_632 = (
    "Efron B, Tibshirani R. Improvements on cross-validation: the .632+ bootstrap method. J Am "
    "Stat Assoc. 1997;92(438):548–560."
)
SHAP = (
    "Lundberg SM, Lee SI. A unified approach to interpreting model predictions. Adv Neural Inf "
    "Process Syst. 2017;30:4765–4774."
)
VALIDATION_SIZE = (
    "Riley RD, Debray TPA, Collins GS, et al. Minimum sample size for external validation of a "
    "clinical prediction model with a binary outcome. Stat Med. 2021;40(19):4230–4251."
)
RECLASSIFICATION = (
    "Pencina MJ, D'Agostino RB Sr, D'Agostino RB Jr, Vasan RS. Evaluating the added predictive "
    "ability of a new marker: from area under the ROC curve to reclassification and beyond. Stat "
    "Med. 2008;27(2):157–172."
)
STROBE = (
    "von Elm E, Altman DG, Egger M, et al. The Strengthening the Reporting of Observational "
    "Studies in Epidemiology (STROBE) statement: guidelines for reporting observational studies. "
    "Lancet. 2007;370(9596):1453–1457."
)
OVERLAP_WEIGHTS = (
    "Li F, Morgan KL, Zaslavsky AM. Balancing covariates via propensity score weighting. J Am Stat "
    "Assoc. 2018;113(521):390–400."
)
CALIPER = (
    "Austin PC. Optimal caliper widths for propensity-score matching when estimating differences "
    "in means and differences in proportions in observational studies. Pharm Stat. "
    "2011;10(2):150–161."
)
E_VALUE = (
    "VanderWeele TJ, Ding P. Sensitivity analysis in observational research: introducing the "
    "E-value. Ann Intern Med. 2017;167(4):268–274."
)
YOUDEN = "Youden WJ. Index for rating diagnostic tests. Cancer. 1950;3(1):32–35."
RUBIN = "Rubin DB. Multiple Imputation for Nonresponse in Surveys. New York: Wiley; 1987."
SCIKIT_LEARN = (
    "Pedregosa F, Varoquaux G, Gramfort A, et al. Scikit-learn: machine learning in Python. J Mach "
    "Learn Res. 2011;12:2825–2830."
)

# By the name of a method of imputation or selection, or of an algorithm, in a study file.
OF_SETTING = {
    "forest": "Stekhoven DJ, Bühlmann P. MissForest: non-parametric missing value imputation for "
    "mixed-type data. Bioinformatics. 2012;28(1):112–118.",
    "pmm": "van Buuren S, Groothuis-Oudshoorn K. mice: multivariate imputation by chained "
    "equations in R. J Stat Softw. 2011;45(3):1–67.",
    "lasso": "Tibshirani R. Regression shrinkage and selection via the lasso. J R Stat Soc Series "
    "B. 1996;58(1):267–288.",
    "elastic_net": "Zou H, Hastie T. Regularization and variable selection via the elastic net. J "
    "R Stat Soc Series B. 2005;67(2):301–320.",
    "boruta": "Kursa MB, Rudnicki WR. Feature selection with the Boruta package. J Stat Softw. "
    "2010;36(11):1–13.",
    "random_forest": "Breiman L. Random forests. Mach Learn. 2001;45(1):5–32.",
    "xgboost": "Chen T, Guestrin C. XGBoost: a scalable tree boosting system. In: Proceedings of "
    "the 22nd ACM SIGKDD International Conference on Knowledge Discovery and Data Mining. "
    "2016:785–794.",
    "lightgbm": "Ke G, Meng Q, Finley T, et al. LightGBM: a highly efficient gradient boosting "
    "decision tree. Adv Neural Inf Process Syst. 2017;30:3146–3154.",
    "catboost": "Prokhorenkova L, Gusev G, Vorobev A, Dorogush AV, Gulin A. CatBoost: unbiased "
    "boosting with categorical features. Adv Neural Inf Process Syst. 2018;31:6639–6649.",
}
