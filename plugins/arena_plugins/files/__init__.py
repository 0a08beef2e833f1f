"""Opponents that replay a user's file."""

OPPONENTS = {
    "forecasts": "forecasts:Forecasts",
    "loss-table": "loss_table:LossTable",
    "text": "text:Text",
}
