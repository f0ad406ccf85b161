"""Apart from the package's root, so that a new number alone reruns no stage."""

VERSION = "0.2.0"
