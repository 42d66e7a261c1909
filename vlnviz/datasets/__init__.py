"""Episodes, objects, captions and result files, as their authors publish them."""
