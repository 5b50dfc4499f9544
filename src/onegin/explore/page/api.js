// The server's JSON API. A failure is an Error whose message is fit to show.

async function request(route, options) {
  let response;
  try {
    response = await fetch(`api/${route}`, options);
  } catch {
    throw new Error("The server does not answer. Start “onegin serve” again.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ?? `The server failed with status ${response.status}.`);
}

export async function listModels() {
  return (await request("models")).models;
}

export function ask(route, model, question) {
  return request(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ model: model.name, ...question }),
  });
}
