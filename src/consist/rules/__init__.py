"""The learning rules, with a file or a folder for each family. `config.registry` lists them by name."""
