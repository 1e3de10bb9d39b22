"""What an operator sees and relies on: events, status, metrics, leader election and flags."""
