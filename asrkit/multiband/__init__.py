"""Recognition from several streams that are modelled apart."""
