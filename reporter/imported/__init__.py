Imported = import_fits = None
