"""The TeX and LaTeX commands that the expander implements. `builtins` collects them."""
