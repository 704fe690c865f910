"""What was asked, answered, read and rendered, as frozen types. They hold no opinion."""
