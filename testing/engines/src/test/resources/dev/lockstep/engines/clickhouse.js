// Arguments: a table's metadata file, then queries of "t". Prints a line of rows for each query.
const { query } = require("chdb");

const [metadata, ...queries] = process.argv.slice(2);
const [folder, file] = metadata.split(/\/(?=metadata\/[^/]*$)/);
// ClickHouse reads local files only below the folder that it runs in.
process.chdir(folder);
const table = `icebergLocal('${folder}', SETTINGS iceberg_metadata_file_path = '${file}')`;
for (const sql of queries) {
  try {
    const rows = query(sql.replace(" FROM t", ` FROM ${table}`), "TSV").split("\n").filter(Boolean);
    console.log(rows.map((row) => row.replaceAll("\t", " ").replaceAll("\\N", "NULL")).join("|"));
  } catch (error) {
    console.log("error: " + error.message.replaceAll("\n", " "));
  }
}
