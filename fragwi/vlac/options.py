"""The options of the preset's own settings. Every command loads this, so it imports nothing."""

OPTIONS = {
    "recognizer": ("--recognizer", "NAME|PATH", "vlac: a model on the hub, or a file or folder."),
    "prototypes": ("--prototypes", "N", "vlac: prototypes per character."),
    "features": ("--features", "PATH", "vlac: a trained feature network, in place of fragments."),
    "binarization": ("--binarization", "NAME", "vlac: own, or the paper's sauvola."),
    "aggregation": ("--aggregation", "NAME", "vlac: vlac, vlad or sum."),
    "tau": ("--tau", "X", "vlac: the share of the best mAP that selects."),
    "ablate": ("--ablate", "PART...", "vlac: leave out residuals, normalization or selection."),
}
