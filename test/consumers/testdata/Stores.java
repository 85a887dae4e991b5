import java.io.File;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.*;

/**
 * Prints two lines for each file: the serial numbers of the certificates that it trusts as a
 * truststore, in ascending order, and of those that it presents as a keystore. A line is empty if the
 * file is of no use for that. The first argument is the password.
 */
class Stores {
    public static void main(String[] arguments) {
        var password = arguments[0].toCharArray();
        for (var file : List.of(arguments).subList(1, arguments.length)) {
            List<String> trusted = List.of(), presented = List.of();
            try {
                var store = KeyStore.getInstance(new File(file), password);
                trusted = serials(trusted(store)).sorted().toList();
                presented = serials(presented(store, password)).toList();
            } catch (Exception e) {
                System.err.println(file + ": " + e);
            }
            System.out.println(String.join(" ", trusted));
            System.out.println(String.join(" ", presented));
        }
    }

    static List<X509Certificate> trusted(KeyStore store) throws Exception {
        var factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(store);
        return List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers());
    }

    static List<X509Certificate> presented(KeyStore store, char[] password) throws Exception {
        var factory = KeyManagerFactory.getInstance("SunX509");
        factory.init(store, password);
        var manager = (X509KeyManager) factory.getKeyManagers()[0];
        var alias = manager.chooseServerAlias("EC", null, null);
        return alias == null ? List.of() : List.of(manager.getCertificateChain(alias));
    }

    static Stream<String> serials(List<X509Certificate> certificates) {
        return certificates.stream().map(certificate -> certificate.getSerialNumber().toString());
    }
}
