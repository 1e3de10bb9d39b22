"""The VPA recommender: from usage to a recommendation."""
