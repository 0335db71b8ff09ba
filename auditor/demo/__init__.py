"""A fictional brand, web and assistants, on which the real stages run with no key or network."""
