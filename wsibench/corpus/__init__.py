"""A corpus is read once (`readers`), indexed into integer arrays (`index`) and then queried (`corpus`)."""
