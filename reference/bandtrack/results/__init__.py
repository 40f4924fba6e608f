"""Result files with their records, and the truth that belongs to each."""
