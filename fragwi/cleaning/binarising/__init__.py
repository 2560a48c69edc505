"""From the greys of a picture to ink and paper."""
