"""Band selection, and the statistics that it ranks bands by."""
