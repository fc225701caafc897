"""The linear algebra that several families share."""
