"""Opponents built to hurt."""

OPPONENTS = {
    "contrarian": "contrarian:Contrarian",
    "flip-flop": "flip_flop:FlipFlop",
    "punish-leader": "punish_leader:PunishLeader",
}
