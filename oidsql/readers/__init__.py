"""One reader per input format. Each turns a file or table into SQL that yields our column names."""
