using System;
using System.Net.WebSockets;
using System.Runtime.ExceptionServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Entdef
{
    /// <summary>Carries a client's packets over a WebSocket. The client is used only inside Update.</summary>
    public sealed class WebSocketConnection : IDisposable
    {
        const byte Login = 23; // the first byte of the message that has the token
        const int FirstStatusCode = 4000, MostPacketBytes = 65535, MostPacketsAtOnce = 4096;
        readonly ClientWebSocket socket = new ClientWebSocket();
        readonly byte[] incoming = new byte[MostPacketBytes + 1];
        readonly Client client;
        readonly Task connecting;
        byte[] login;
        Task sending;
        Task<WebSocketReceiveResult> receiving;
        int received;

        /// <summary>Whether the server has let it in.</summary>
        public bool HasJoined { get; private set; }
        public bool IsClosed { get; private set; }
        /// <summary>Why it closed; or null, if either end closed it on purpose.</summary>
        public EntdefException Error { get; private set; }

        public WebSocketConnection(Client client, Uri address, string token = "")
        {
            this.client = client;
            login = Encoding.UTF8.GetBytes((char)Login + token);
            sending = connecting = socket.ConnectAsync(address, CancellationToken.None);
        }

        /// <summary>
        /// Receives what has come, runs the listeners, and sends. Call it in each frame. It never waits, and returns
        /// false once the connection has closed.
        /// </summary>
        public bool Update()
        {
            Exception thrown = null;
            try
            {
                if (!IsClosed && connecting.IsCompleted)
                {
                    connecting.GetAwaiter().GetResult();
                    Receive(ref thrown);
                    Send();
                }
            }
            catch (WebSocketException cause)
            {
                End(new EntdefException(Status.Io, "the connection failed: " + cause.Message, cause));
            }
            if (thrown != null)
                ExceptionDispatchInfo.Capture(thrown).Throw();
            return !IsClosed;
        }

        /// <summary>Closes the connection, and disposes the client.</summary>
        public void Dispose() => End(null);

        void Receive(ref Exception thrown)
        {
            for (int i = 0; i < MostPacketsAtOnce && !IsClosed; i++)
            {
                var room = new ArraySegment<byte>(incoming, received, incoming.Length - received);
                receiving = receiving ?? socket.ReceiveAsync(room, CancellationToken.None);
                if (!receiving.IsCompleted)
                    return;
                WebSocketReceiveResult result = receiving.GetAwaiter().GetResult();
                receiving = null;
                received += result.Count;
                if (result.MessageType == WebSocketMessageType.Close)
                    End(ErrorOf((int)(result.CloseStatus ?? 0), result.CloseStatusDescription));
                else if (received > MostPacketBytes)
                    End(new EntdefException(Status.Limit, "the server sent a message that is too large"));
                else if (result.EndOfMessage)
                    Apply(ref thrown);
            }
        }

        void Apply(ref Exception thrown)
        {
            EntdefException refusal = client.Apply(new ArraySegment<byte>(incoming, 0, received), ref thrown);
            received = 0;
            HasJoined |= refusal == null;
            if (refusal == null)
                return;
            Send();
            End(refusal);
        }

        // One send at a time is allowed, and until it ends calls wait in the client, which has a limit for them.
        void Send()
        {
            while (!IsClosed && sending.IsCompleted && socket.State == WebSocketState.Open)
            {
                sending.GetAwaiter().GetResult();
                var packet = new ArraySegment<byte>(login ?? incoming);
                if (login == null && !client.NextPacket(out packet, out bool _))
                    return;
                login = null;
                sending = socket.SendAsync(packet, WebSocketMessageType.Binary, true, CancellationToken.None);
            }
        }

        static EntdefException ErrorOf(int code, string reason) =>
            code == (int)WebSocketCloseStatus.NormalClosure ? null
            : code > FirstStatusCode ? new EntdefException((Status)(code - FirstStatusCode), "the server ended the connection: " + reason)
            : new EntdefException(Status.Io, $"the connection failed, with code {code}");

        void End(EntdefException error)
        {
            if (IsClosed)
                return;
            IsClosed = true;
            Error = error;
            client.Dispose();
            CloseAfter(sending).ContinueWith(ended =>
            {
                ended.Exception?.Handle(any => true); // the other end may have gone first
                socket.Dispose();
            });
        }

        async Task CloseAfter(Task last)
        {
            using (var patience = new CancellationTokenSource(2000))
            {
                await Task.WhenAny(last, Task.Delay(-1, patience.Token)).ConfigureAwait(false);
                await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", patience.Token).ConfigureAwait(false);
            }
        }
    }
}
