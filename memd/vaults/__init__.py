"""Where entries live: projects, the registry of vaults, and one module per format."""
