"""Text, with no index: its terms and passages, and what a query says."""
