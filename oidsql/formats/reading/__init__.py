"""What the formats' readers share: files, tables, and the roles of their columns."""
