"""The operations, each in the module that is named after its command."""
