"""The validators that ship with the engine. The id `require-files` is the module `require_files`."""
