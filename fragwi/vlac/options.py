"""The options of the preset's own settings. Every command loads this, so it imports nothing."""

OPTIONS = {
    "recognizer": (
        "--recognizer",
        {"metavar": "NAME|PATH", "help": "vlac: a model on the hub, or a file or folder."},
    ),
    "prototypes": (
        "--prototypes",
        {"type": int, "metavar": "N", "help": "vlac: prototypes per character."},
    ),
    "features": (
        "--features",
        {"metavar": "PATH", "help": "vlac: a trained feature network, in place of fragments."},
    ),
    "binarization": (
        "--binarization",
        {"metavar": "NAME", "help": "vlac: own, or the paper's sauvola."},
    ),
    "aggregation": ("--aggregation", {"metavar": "NAME", "help": "vlac: vlac, vlad or sum."}),
    "tau": (
        "--tau",
        {"type": float, "metavar": "X", "help": "vlac: the share of the best mAP that selects."},
    ),
    "ablate": (
        "--ablate",
        {
            "multiple": True,
            "metavar": "PART",
            "help": "vlac: leave out residuals, normalization or selection. Repeatable.",
        },
    ),
}
