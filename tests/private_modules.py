"""An import-linter contract: a subpackage's modules are private, and its `__init__` is not."""

from importlinter import Contract, ContractCheck, fields, output


class PrivateModules(Contract):
    containers = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        imports = [
            f"{importer} imports {module}"
            for container in self.containers
            for package in graph.find_children(container)
            for module in graph.find_descendants(package)
            for importer in graph.find_modules_that_directly_import(module)
            if not f"{importer}.".startswith(f"{package}.")
        ]
        return ContractCheck(kept=not imports, metadata={"imports": sorted(imports)})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(line)
