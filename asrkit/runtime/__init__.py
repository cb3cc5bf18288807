"""What any long computation needs: files, the stored format, the cache, maps over threads or workers, and progress."""
