// Runs the statements of a JSON array on standard input. Prints the last one's rows, or the first error.
const { query } = require("chdb");

try {
  const statements = JSON.parse(require("fs").readFileSync(0, "utf8"));
  process.stdout.write(query(statements.join(";\n"), "TSV"));
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
