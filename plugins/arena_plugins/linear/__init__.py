"""Linear and kernel learners that are told every outcome."""

PLAYERS = {
    "budget-perceptron": "budget:BudgetPerceptron",
    "forgetron": "forgetron:Forgetron",
    "passive-aggressive": "passive_aggressive:PassiveAggressive",
    "perceptron": "perceptron:Perceptron",
    "shifting-perceptron": "shifting:ShiftingPerceptron",
    "vovk-azoury-warmuth": "vovk_azoury_warmuth:VovkAzouryWarmuth",
}
