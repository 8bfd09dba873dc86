"""What a researcher can do. The CLI, the API and the pages all call these functions, which know no Flask."""
