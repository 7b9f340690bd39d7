"""What a build needs beyond its commit's own objects: submodules, Git LFS files and a tag."""
