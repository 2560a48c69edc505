"""Draw labelled pages, and train the network that tells writing from all else on them."""
