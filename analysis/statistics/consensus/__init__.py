"""One answer for each case from several raters, and the cases on which groups of them split."""
