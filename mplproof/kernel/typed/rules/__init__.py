"""The rules on typed goals. Importing a module registers its rules."""
