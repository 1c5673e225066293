import { Client, credentials, Metadata, status as grpcStatus } from '@grpc/grpc-js';

/** One call to a port on loopback. `authority` is the host name that the call claims to be for. */
export function callGrpc(
  port: number | string,
  method: string,
  body: Buffer,
  token?: string,
  authority?: string,
) {
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), {
    'grpc.enable_http_proxy': 0,
    ...(authority && { 'grpc.default_authority': authority }),
  });
  const metadata = new Metadata();
  if (token) metadata.set('authorization', `Bearer ${token}`);
  const asIs = (bytes: Buffer) => bytes;
  return new Promise<any>((resolve) => {
    client.makeUnaryRequest(method, asIs, asIs, body, metadata, (error, reply) => {
      client.close();
      resolve({ code: error?.code ?? grpcStatus.OK, details: error?.details, reply });
    });
  });
}
