// A private certificate authority, made with the openssl command.
const NEW_KEY = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"];

async function makeCertificate(box, name, options) {
  const folder = box.folder("../certificates");
  const files = { cert: `${folder}/${name}.crt`, key: `${folder}/${name}.key` };
  const output = ["-subj", `/CN=${name}`, "-out", files.cert, "-keyout", files.key];
  await box.spawn("openssl", [...NEW_KEY, ...output, ...options]).ends();
  return files;
}

/** Gives `{cert, issue}`. `issue(name, ...altNames)` gives the paths `{cert, key}`; an alt name is like "DNS:a.test". */
export async function privateCa(box, name = "ca") {
  const ca = await makeCertificate(box, name, ["-addext", "basicConstraints=critical,CA:TRUE"]);
  const signed = ["-CA", ca.cert, "-CAkey", ca.key, "-addext", "basicConstraints=critical,CA:FALSE"];
  const named = (altNames) => (altNames.length ? ["-addext", `subjectAltName=${altNames.join(",")}`] : []);
  return {
    cert: ca.cert,
    issue: (subject, ...altNames) => makeCertificate(box, `${name}-${subject}`, [...signed, ...named(altNames)]),
  };
}
