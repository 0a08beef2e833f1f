"""The learner and the opponents of online principal component analysis."""

PLAYERS = {"online-pca": "online_pca:OnlinePCA"}
OPPONENTS = {
    "blind-spot": "blind_spot:BlindSpot",
    "spiked": "spiked:Spiked",
    "vectors": "vectors:Vectors",
}
