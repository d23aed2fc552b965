"""What to fix first, and acting on the incidents that share a cause."""
