"""Words, their classes, and the taggers that find them."""
