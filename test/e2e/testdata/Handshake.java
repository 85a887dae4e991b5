import java.io.File;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.*;

/**
 * Connects two ends over mutual TLS on loopback, and prints whom each took the other for. Its
 * arguments are a folder for the server and one for the client, each with the keys of a Secret.
 */
class Handshake {
    public static void main(String[] folders) throws Exception {
        var loopback = InetAddress.getByName("127.0.0.1");
        var listener = (SSLServerSocket) context(folders[0]).getServerSocketFactory().createServerSocket(0, 1, loopback);
        listener.setNeedClientAuth(true);
        var server = new Thread(() -> {
            try (var socket = (SSLSocket) listener.accept()) {
                socket.startHandshake();
                socket.getOutputStream().write(socket.getSession().getPeerPrincipal().getName().getBytes());
            } catch (Exception e) {
                System.out.println("server: " + e);
            }
        });
        server.start();

        var client = (SSLSocket) context(folders[1]).getSocketFactory().createSocket("127.0.0.1", listener.getLocalPort());
        var parameters = client.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        client.setSSLParameters(parameters);
        client.startHandshake();
        System.out.println(new String(client.getInputStream().readAllBytes()) + " reached " + client.getSession().getPeerPrincipal());
    }

    static SSLContext context(String folder) throws Exception {
        var keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(load(folder, "keystore"), password(folder, "keystore"));
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(load(folder, "truststore"));
        var context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    static KeyStore load(String folder, String store) throws Exception {
        return KeyStore.getInstance(new File(folder, store), password(folder, store));
    }

    static char[] password(String folder, String store) throws Exception {
        return Files.readString(Path.of(folder, store + "-password")).toCharArray();
    }
}
