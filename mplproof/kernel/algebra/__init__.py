"""Normal forms of scalar expressions, and their signs and limits on cells."""
