"""From stored records to tables. Everything here is a pure function of the store."""
