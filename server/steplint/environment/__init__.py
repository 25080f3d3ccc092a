"""The releases that a project uses, and the signatures of its installed libraries."""
