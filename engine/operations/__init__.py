"""What a user can ask for: settings and a workspace in, tables out."""
